- id: KB-billing-001
  zh:
    title: 关闭自动续费
    text: 进入「设置 > 订阅管理」，关闭自动续费开关即可。关闭后不会再扣款，已付费的周期可以用到结束。请在下一个扣款日之前操作。
  en:
    title: Turning off auto-renewal
    text: >-
      Open Settings > Manage subscription and turn off auto-renewal. You are not charged again, and the plan works until
      the paid period ends. Do this before your next billing date.
- id: KB-billing-002
  zh:
    title: 扣款失败与账户逾期
    text: 续费扣款失败后账户会逾期，账套变为只读。请在「设置 > 账单」更新付款方式并支付未付账单。付款后立即恢复，数据不会丢失。
  en:
    title: Failed payments and overdue accounts
    text: >-
      When a renewal payment fails, the account is overdue and its books become read-only. Update your payment method
      and pay the open bill under Settings > Billing. Access returns at once and no data is lost.
- id: KB-billing-003
  zh:
    title: 重复扣款
    text: 同一订阅的同一周期被重复扣款时，多扣的一笔可以全额退款，月付套餐也适用。客服核实后会提交退款申请，订阅不受影响。
  en:
    title: Duplicate charges
    text: >-
      If one period of a subscription is charged twice, the duplicate charge qualifies for a full refund, on monthly
      plans too. Support confirms it and files the request. Your subscription carries on.
- id: KB-billing-004
  zh:
    title: 付款方式
    text: 我们支持支付宝、微信支付和银行卡，可以在「设置 > 账单」更换。年付套餐还支持对公转账，到账后 1 个工作日内开通。
  en:
    title: Payment methods
    text: >-
      We take Alipay, WeChat Pay and bank cards, which you can change under Settings > Billing. Yearly plans can also be
      paid by bank transfer and start within 1 working day of its arrival.
- id: KB-billing-005
  zh:
    title: 查看付款记录
    text: 「设置 > 账单」列出每笔付款的日期、金额和状态，并可以下载收据。只有所有者和管理员能查看。收据不能代替发票。
  en:
    title: Payment history and receipts
    text: >-
      Settings > Billing lists the date, amount and status of each payment, with a receipt to download. Only owners and
      administrators can see it. A receipt is not a tax document.
- id: KB-billing-006
  zh:
    title: 使用优惠码
    text: 在付款页输入优惠码，每笔订单限用一个。优惠码不能兑换现金，也不能用于已经支付的订单。
  en:
    title: Discount codes
    text: >-
      Enter a discount code at checkout, one per order. A code has no cash value and cannot be applied to an order that
      is already paid.
