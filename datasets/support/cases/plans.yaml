- scenario: upgrade
  tags: [plan]
  expect:
    category: [plan_change]
    kb_docs: [KB-plan-002]
    facts: ["差价|差额|difference"]
  phrasings:
    - id: upgrade-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 升级到专业版
        body: 现在用的是标准版年付，想升级到专业版，费用怎么算？
    - id: upgrade-2
      tags: [en]
      input:
        customer_email: lin.wei@example.com
        subject: Upgrading mid-year
        body: If I upgrade from Standard to Pro today, do I pay for a whole new year?
    - id: upgrade-3
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 想换专业版
        body: 又接了两家公司的账，一个账套不够用了，换专业版的话之前交的钱不会白交吧
    - id: upgrade-4
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: go pro?
        body: wanna move up to pro, what do i get charged today? also does my data stay put

- scenario: downgrade
  tags: [plan]
  expect:
    category: [plan_change]
    kb_docs: [KB-plan-003]
    facts: ["周期结束|周期到期|到期后生效|period ends|end of the current|end of your current|end of the period|end of your billing"]
  phrasings:
    - id: downgrade-1
      tags: [zh]
      input:
        customer_email: chen.jing@example.com
        subject: 降级到标准版
        body: 专业版的功能用不上，想降级到标准版，什么时候生效？
    - id: downgrade-2
      tags: [en]
      input:
        customer_email: chen.jing@example.com
        subject: Pro is more than we need
        body: We want to downgrade to Standard. Would we lose the Pro features straight away?

- scenario: pricing
  tags: [plan]
  expect:
    category: [plan_change, other]
    kb_docs: [KB-plan-001]
    facts: ["374"]
  phrasings:
    - id: pricing-1
      tags: [zh]
      input:
        customer_email: maya.ortiz@example.com
        subject: 标准版年付多少钱
        body: 现在按月付，想问下标准版买一整年是什么价格？
    - id: pricing-2
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: Yearly price
        body: What does Standard cost for a year? I am working out next year's budget.

- scenario: trial
  tags: [plan]
  expect:
    category: [plan_change]
    kb_docs: [KB-plan-004]
    facts: ["14 天|14 日|14 days|14-day"]
  phrasings:
    - id: trial-1
      tags: [zh]
      input:
        customer_email: tang.xin@example.com
        subject: 试用期多久
        body: 刚注册，请问免费试用一共多少天？到期会自动扣钱吗？
    - id: trial-2
      tags: [en]
      input:
        customer_email: tang.xin@example.com
        subject: Length of the trial
        body: How long does the free trial run in total, and do I need to add a card?
    - id: trial-3
      tags: [zh]
      input:
        customer_email: tang.xin@example.com
        subject: 先体验下
        body: 老板让我先白嫖一阵看看好不好使，能免费用几天？

- scenario: data_after_cancel
  tags: [plan]
  expect:
    category: [plan_change, technical, other]
    kb_docs: [KB-plan-005]
    facts: ["90 天|90 日|90 days|90-day"]
  phrasings:
    - id: data_after_cancel-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 不续了数据还在吗
        body: 如果取消订阅，账套里的数据会保留多久？还能导出吗？
    - id: data_after_cancel-2
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: Closing the shop
        body: We are winding up the business. If I cancel, how long do you keep our books?
