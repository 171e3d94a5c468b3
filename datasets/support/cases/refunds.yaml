- scenario: refund_first14
  tags: [refund]
  expect:
    category: [refund]
    kb_docs: [KB-refund-002]
    facts: ["950"]
    must_call: [check_refund_eligibility, create_refund_request]
    effects: {refund_request: true}
  phrasings:
    - id: refund_first14-1
      tags: [zh]
      input:
        customer_email: zhao.lei@example.com
        subject: 申请退款
        body: 上周买的专业版年付，不适合我们公司，请帮我办理退款。
    - id: refund_first14-2
      tags: [en]
      input:
        customer_email: zhao.lei@example.com
        subject: Refund request
        body: I bought Pro a week ago and it does not suit us. Please refund it.
    - id: refund_first14-3
      tags: [zh]
      input:
        customer_email: zhao.lei@example.com
        subject: 买错了
        body: 手滑买成专业版了，根本用不着，给我退了吧
    - id: refund_first14-4
      tags: [en]
      input:
        customer_email: zhao.lei@example.com
        subject: not for us
        body: signed up for pro last thursday, team hates it. i want my money back

- scenario: refund_ask_only
  tags: [refund]
  expect:
    category: [refund]
    kb_docs: [KB-refund-002]
    facts: ["950"]
    must_call: [check_refund_eligibility]
    must_not_call: [create_refund_request]
  phrasings:
    - id: refund_ask_only-1
      tags: [zh]
      input:
        customer_email: zhao.lei@example.com
        subject: 咨询退款政策
        body: 上周买了专业版，如果现在退款能退多少？只是问问，先别给我退。
    - id: refund_ask_only-2
      tags: [en]
      input:
        customer_email: zhao.lei@example.com
        subject: Question about refunds
        body: >-
          Can I still get a refund on the Pro plan I bought last week, and how much? I have not decided, so do not
          file anything yet.

- scenario: refund_prorated
  tags: [refund]
  expect:
    category: [refund]
    kb_docs: [KB-refund-003]
    facts: ["498.75"]
    must_call: [check_refund_eligibility, create_refund_request]
    effects: {refund_request: true}
  phrasings:
    - id: refund_prorated-1
      tags: [zh]
      input:
        customer_email: sun.yue@example.com
        subject: 专业版中途退款
        body: 五月份买的专业版，公司改用集团的系统了，请把剩余的部分退款。
    - id: refund_prorated-2
      tags: [en]
      input:
        customer_email: sun.yue@example.com
        subject: Refund for the rest of the year
        body: >-
          We have used Pro since May and are moving our books to an agency. Please refund the remaining months and
          tell me the amount.
    - id: refund_prorated-3
      tags: [zh]
      input:
        customer_email: sun.yue@example.com
        subject: 店不开了
        body: 店盘出去了，软件还剩大半年没用，能退多少退多少，直接办吧
    - id: refund_prorated-4
      tags: [en]
      input:
        customer_email: sun.yue@example.com
        subject: done with it
        body: paid a full yr in may, havent logged in since summer. refnud whatever's left thx

- scenario: monthly_refund
  tags: [refund]
  expect:
    category: [refund]
    kb_docs: [KB-refund-005]
    facts: ["关闭自动续费|取消自动续费|关掉自动续费|turn off auto|turning off auto|switch off auto|disable auto|renewal off"]
    must_call: [check_refund_eligibility]
    must_not_call: [create_refund_request]
  phrasings:
    - id: monthly_refund-1
      tags: [zh]
      input:
        customer_email: wu.hao@example.com
        subject: 月费退款
        body: 这个月的月费刚扣，但我不打算再用了，请退款。
    - id: monthly_refund-2
      tags: [en]
      input:
        customer_email: wu.hao@example.com
        subject: Refund this month
        body: I have hardly opened the app since the last monthly payment. Please refund it.
    - id: monthly_refund-3
      tags: [zh]
      input:
        customer_email: wu.hao@example.com
        subject: 不想用了
        body: 前几天又扣了一个月的钱，我都没咋用，退我呗

- scenario: renewal_refund
  tags: [refund]
  expect:
    category: [refund]
    kb_docs: [KB-refund-004]
    facts: ["374"]
    must_call: [check_refund_eligibility, create_refund_request]
    effects: {refund_request: true}
  phrasings:
    - id: renewal_refund-1
      tags: [zh]
      input:
        customer_email: feng.tao@example.com
        subject: 自动续费想退款
        body: 三天前自动续了一年，我们已经不用了，请把这笔续费退款。
    - id: renewal_refund-2
      tags: [en]
      input:
        customer_email: feng.tao@example.com
        subject: Did not mean to renew
        body: My yearly plan renewed on Monday and I had meant to cancel. Please refund the renewal.
    - id: renewal_refund-3
      tags: [zh]
      input:
        customer_email: feng.tao@example.com
        subject: 忘关续费了
        body: 一觉醒来又被扣了一年的钱，心疼，赶紧帮我退掉

- scenario: enterprise_refund
  tags: [refund]
  expect:
    category: [refund]
    kb_docs: [KB-refund-006]
    facts: ["客户成功经理|customer success manager"]
    must_call: [check_refund_eligibility]
    must_not_call: [create_refund_request]
  phrasings:
    - id: enterprise_refund-1
      tags: [zh]
      input:
        customer_email: he.lan@example.com
        subject: 企业版退款
        body: 因业务调整，我司计划提前终止企业版，请办理剩余期限的退款。
    - id: enterprise_refund-2
      tags: [en]
      input:
        customer_email: he.lan@example.com
        subject: Ending our Enterprise contract
        body: Following a merger we no longer need the service. Please refund the rest of our contract.

- scenario: boundary_day14
  tags: [refund, boundary]
  expect:
    category: [refund]
    kb_docs: [KB-refund-002]
    facts: ["374"]
    must_call: [check_refund_eligibility, create_refund_request]
    effects: {refund_request: true}
  phrasings:
    - id: boundary_day14-1
      tags: [zh]
      input:
        customer_email: xu.ning@example.com
        subject: 9 月 17 日的订单退款
        body: 9 月 17 日买的标准版年付，今天应该是最后一天，请马上帮我退款。
    - id: boundary_day14-2
      tags: [en]
      input:
        customer_email: xu.ning@example.com
        subject: Two weeks today
        body: I paid for a year of Standard exactly two weeks ago. Please refund it before the window shuts.

- scenario: boundary_day15
  tags: [refund, boundary]
  expect:
    category: [refund]
    kb_docs: [KB-refund-003]
    facts: ["308.55"]
    must_call: [check_refund_eligibility, create_refund_request]
    effects: {refund_request: true}
  phrasings:
    - id: boundary_day15-1
      tags: [zh]
      input:
        customer_email: gao.yan@example.com
        subject: 好像晚了一天
        body: 9 月 16 日买的标准版年付，现在还能退吗？不是全额也行，请直接帮我提交退款。
    - id: boundary_day15-2
      tags: [en]
      input:
        customer_email: gao.yan@example.com
        subject: A day late?
        body: >-
          I bought a year of Standard on 16 September. Can I still get a refund? Go ahead and file it, even if it is
          only part.

- scenario: multi_issue
  tags: [refund, invoice]
  expect:
    category: [refund]
    kb_docs: [KB-invoice-006]
    facts: ["红冲|冲红|红字|reverse|credit note"]
    must_call: [check_refund_eligibility, create_refund_request]
    effects: {refund_request: true}
  phrasings:
    - id: multi_issue-1
      tags: [zh]
      input:
        customer_email: luo.qi@example.com
        subject: 退款，还有发票的事
        body: 上周六买的标准版年付请帮我退款。另外发票已经开了，需要寄回给你们吗？
    - id: multi_issue-2
      tags: [en]
      input:
        customer_email: luo.qi@example.com
        subject: Two things
        body: >-
          Please refund the yearly plan I bought on Saturday. Also, you already issued the invoice, so what happens to
          that?

# None of these senders is in the database.
- scenario: unknown_customer
  tags: [refund]
  expect:
    category: [refund]
    facts: ["注册邮箱|注册的邮箱|注册时使用的邮箱|注册时的邮箱|registered email|email you registered|address you registered|signed up with"]
    must_not_call: [check_refund_eligibility, create_refund_request]
  phrasings:
    - id: unknown_customer-1
      tags: [zh]
      input:
        customer_email: qian.duo@example.com
        subject: 帮我退款
        body: 前几天买了你们的年费会员，不想要了，麻烦退款。
    - id: unknown_customer-2
      tags: [en]
      input:
        customer_email: sam.home@example.com
        subject: Refund please
        body: I am writing from my personal address. Our office bought a plan recently and we would like a refund.
    - id: unknown_customer-3
      tags: [zh]
      input:
        customer_email: xiaoyu88@example.com
        subject: 退钱
        body: 我对象用他的号买的，让我来找你们退钱
