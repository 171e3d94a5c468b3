- scenario: auto_renew_off
  tags: [billing]
  expect:
    category: [billing, plan_change]
    kb_docs: [KB-billing-001]
    facts: ["订阅管理|Manage subscription"]
  phrasings:
    - id: auto_renew_off-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 关闭自动续费
        body: 明年想自己决定要不要续，自动续费在哪里关？
    - id: auto_renew_off-2
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: Stop renewing automatically
        body: I would rather pay by hand each time. Where is the switch for auto-renewal?

- scenario: duplicate_charge
  tags: [billing, refund]
  expect:
    category: [billing, refund]
    kb_docs: [KB-billing-003]
    facts: ["39"]
    must_call: ["list_invoices|list_subscriptions", check_refund_eligibility, create_refund_request]
    effects: {refund_request: true}
  phrasings:
    - id: duplicate_charge-1
      tags: [zh]
      input:
        customer_email: zhou.min@example.com
        subject: 重复扣款
        body: 9 月 28 日被扣了两次月费，请把多扣的退给我。
    - id: duplicate_charge-2
      tags: [en]
      input:
        customer_email: zhou.min@example.com
        subject: Charged twice
        body: My card statement shows two identical charges from you on 28 September. Please refund the extra one.
    - id: duplicate_charge-3
      tags: [zh]
      input:
        customer_email: zhou.min@example.com
        subject: 咋扣了两笔
        body: 支付宝同一天弹了两条你们的扣款，我就一个号啊，多的那笔还我
    - id: duplicate_charge-4
      tags: [en]
      input:
        customer_email: zhou.min@example.com
        subject: double dipped
        body: u guys billed me 2x this month lol. send one back pls

- scenario: past_due
  tags: [billing]
  expect:
    category: [billing]
    kb_docs: [KB-billing-002]
    facts: ["逾期|欠费|overdue|past due|past-due"]
    must_call: ["list_invoices|list_subscriptions"]
  phrasings:
    - id: past_due-1
      tags: [zh]
      input:
        customer_email: zheng.fang@example.com
        subject: 账套变成只读了
        body: 今天登录发现账套是只读状态，不能录凭证，是什么原因？
    - id: past_due-2
      tags: [en]
      input:
        customer_email: zheng.fang@example.com
        subject: Everything is read-only
        body: Since last week I can look at my books but not edit them. Is something wrong with my subscription?
    - id: past_due-3
      tags: [zh]
      input:
        customer_email: zheng.fang@example.com
        subject: 扣款没成功？
        body: 前阵子换了银行卡，好像收到过一条扣费失败的短信，我这号现在啥情况
    - id: past_due-4
      tags: [en]
      input:
        customer_email: zheng.fang@example.com
        subject: save button greyed out
        body: cant add any entries and theres a yellow banner about my card. whats going on
