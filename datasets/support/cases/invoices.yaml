- scenario: invoice_how
  tags: [invoice]
  expect:
    category: [invoice]
    kb_docs: [KB-invoice-001]
    facts: ["90 天|90 日|90 days|90-day"]
    must_not_call: [check_refund_eligibility, create_refund_request]
  phrasings:
    - id: invoice_how-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 怎么开发票
        body: 你好，八月份买的标准版，公司报销需要发票，请问在哪里申请？有时间限制吗？
    - id: invoice_how-2
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: Invoice for my September payment
        body: How do I request an invoice for last month's payment, and is there a deadline for asking?
    - id: invoice_how-3
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 报销
        body: 财务催我要票，之前付的那笔还来得及开不？在哪儿弄啊
    - id: invoice_how-4
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: need fapiao
        body: hi, boss wants a fapaio for what we paid in august. too late or can i get one? where do i click

- scenario: invoice_special
  tags: [invoice]
  expect:
    category: [invoice]
    kb_docs: [KB-invoice-002]
    facts: ["企业认证|company verification|verify your company"]
  phrasings:
    - id: invoice_special-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 增值税专用发票
        body: 我们是一般纳税人，需要增值税专用发票做进项抵扣，要准备什么？
    - id: invoice_special-2
      tags: [en]
      input:
        customer_email: lin.wei@example.com
        subject: Special VAT invoice
        body: >-
          Our accountant says the ordinary one is no use for deducting input tax. What do we need for a special VAT
          invoice?
    - id: invoice_special-3
      tags: [zh]
      input:
        customer_email: maya.ortiz@example.com
        subject: 专票选不了
        body: 申请页面上专票那一项是灰的，点不动，咋回事？

- scenario: invoice_reissue
  tags: [invoice]
  expect:
    category: [invoice]
    kb_docs: [KB-invoice-003]
    facts: ["30 天|30 日|30 days|30-day"]
  phrasings:
    - id: invoice_reissue-1
      tags: [zh]
      input:
        customer_email: chen.jing@example.com
        subject: 发票抬头写错了
        body: 上周开的发票把公司名称少写了两个字，能重开吗？最晚什么时候？
    - id: invoice_reissue-2
      tags: [en]
      input:
        customer_email: chen.jing@example.com
        subject: Typo in our company name
        body: The invoice you sent last week has our old company name on it. How long do I have to get it corrected?

- scenario: invoice_taxid
  tags: [invoice]
  expect:
    category: [invoice]
    kb_docs: [KB-invoice-004]
    facts: ["18"]
  phrasings:
    - id: invoice_taxid-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 提示 E4002
        body: 填开票信息时一直提示 E4002，税号是从微信里复制过来的，哪里不对？
    - id: invoice_taxid-2
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: E4002 on the invoice form
        body: The form keeps rejecting our tax id with E4002. How long is it supposed to be?

- scenario: english
  tags: [invoice]
  expect:
    category: [invoice]
    kb_docs: [KB-invoice-005]
    facts: ["Commercial Invoice"]
  phrasings:
    - id: english-1
      tags: [en]
      input:
        customer_email: oliver.grant@example.com
        subject: Paperwork for a Singapore company
        body: >-
          We are an overseas company based in Singapore and have no Chinese tax number. Can you give us an invoice in
          English for our auditors?
