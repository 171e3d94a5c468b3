- id: KB-refund-001
  zh:
    title: 退款申请的流程
    text: 客服核对订单后提交退款申请，金额按退款政策计算，不能另行指定。每笔申请都需要财务审批，结果通过邮件通知。
  en:
    title: How a refund request works
    text: >-
      Support checks the order and files a refund request. The refund policy sets the amount, and nobody can name
      another. Every request waits for approval by our finance team, who email you the result.
- id: KB-refund-002
  zh:
    title: 首次购买年付套餐 14 天内全额退款
    text: 首次购买年付套餐，付款后 14 天内（含第 14 天）可以申请全额退款。付款次日算第 1 天。申请获批后订阅即终止。
  en:
    title: Full refund within 14 days of a first yearly purchase
    text: >-
      A first yearly purchase qualifies for a full refund through day 14. The day after payment is day 1. The
      subscription ends when the request is approved.
- id: KB-refund-003
  zh:
    title: 超过 14 天按未使用整月退款
    text: 首次购买年付套餐超过 14 天后，可以退还未使用整月费用的 90%。已经开始的月份算作已使用。金额为年费 ÷ 12 × 未使用整月数 × 90%。
  en:
    title: Partial refund of unused whole months after day 14
    text: >-
      After day 14, a first yearly purchase qualifies for 90% of its unused whole months. A month that has begun counts
      as used. The amount is the yearly price ÷ 12 × the unused whole months × 90%.
- id: KB-refund-004
  zh:
    title: 年付续费的退款
    text: 年付套餐续费扣款后 7 天内可以申请全额退款。超过 7 天的续费不予退款，套餐可以用到周期结束。
  en:
    title: Refund of a yearly renewal
    text: >-
      A yearly renewal qualifies for a full refund for 7 days after the charge. After that a renewal is not refundable,
      and the plan works until its period ends.
- id: KB-refund-005
  zh:
    title: 月付套餐不支持退款
    text: 月付套餐不支持退款。如果不想继续使用，请在「设置 > 订阅管理」关闭自动续费。本月可以照常用完，之后不再扣款。
  en:
    title: Monthly plans are not refundable
    text: >-
      Monthly plans are not refundable. To stop paying, turn off auto-renewal under Settings > Manage subscription.
      You keep the rest of the month and are not charged again.
- id: KB-refund-006
  zh:
    title: 企业版合同的退款
    text: 企业版的退款按合同条款办理，客服无法提交申请。请联系您的客户成功经理，联系方式在「设置 > 企业信息」。
  en:
    title: Refunds under an Enterprise contract
    text: >-
      An Enterprise refund follows the contract, so support cannot file it. Please contact your customer success
      manager, whose details are under Settings > Company.
- id: KB-refund-007
  zh:
    title: 退款多久到账
    text: 审批通常需要 3 个工作日。获批后款项原路退回，支付宝和微信约 1 个工作日，银行卡最长 10 个工作日。
  en:
    title: How long a refund takes
    text: >-
      Approval usually takes 3 working days. The money then goes back the way it came, in about 1 working day for Alipay
      and WeChat Pay and up to 10 for a bank card.
