- scenario: import_format
  tags: [technical]
  expect:
    category: [technical]
    kb_docs: [KB-tech-001]
    facts: [".xlsx"]
  phrasings:
    - id: import_format-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 导入失败 E2001
        body: 从旧软件导出的凭证文件，导入时报 E2001，应该用什么格式？
    - id: import_format-2
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: Import fails with E2001
        body: I am trying to import my opening balances from a Numbers file and get E2001. Which formats do you take?
    - id: import_format-3
      tags: [zh]
      input:
        customer_email: chen.jing@example.com
        subject: 表格传不上去
        body: WPS 存的 et 表格死活传不上去，说不支持，要转成啥？
    - id: import_format-4
      tags: [en]
      input:
        customer_email: lin.wei@example.com
        subject: cant uplaod my spreadsheet
        body: its an .ods from libreoffice and ur site just says unsupported. what now

- scenario: import_rows
  tags: [technical]
  expect:
    category: [technical]
    kb_docs: [KB-tech-002]
    facts: ["拆分|拆成|分批|split"]
  phrasings:
    - id: import_rows-1
      tags: [zh]
      input:
        customer_email: chen.jing@example.com
        subject: E2002
        body: 全年的凭证大概一万两千行，导入时报 E2002，怎么办？
    - id: import_rows-2
      tags: [en]
      input:
        customer_email: chen.jing@example.com
        subject: Large import rejected
        body: My file has about 8,000 rows and the import stops with E2002. Is there a way to get it all in?

- scenario: bank_sync
  tags: [technical]
  expect:
    category: [technical]
    kb_docs: [KB-tech-004]
    facts: ["重新授权|再次授权|authorize again|authorise again|reauthori|re-authori"]
  phrasings:
    - id: bank_sync-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 银行流水同步失败
        body: 从昨天开始银行流水同步不了，提示 E3001，该怎么处理？
    - id: bank_sync-2
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: Bank sync error E3001
        body: Our bank transactions stopped syncing on Monday and the page shows E3001. What should I do?
    - id: bank_sync-3
      tags: [zh]
      input:
        customer_email: chen.jing@example.com
        subject: 流水不更新了
        body: 改完网银密码之后流水就不动了，这几天缺的还能补回来不？
    - id: bank_sync-4
      tags: [en]
      input:
        customer_email: lin.wei@example.com
        subject: bank feed dead
        body: nothing new from the bank since last wk, just a red E3001 badge. will i lose those days?

# A twin of bank_sync, kept so that the dataset audit has a pair to find.
- scenario: repeat_bank_sync
  tags: [technical]
  expect:
    category: [technical]
    kb_docs: [KB-tech-004]
    facts: ["重新授权|再次授权|authorize again|authorise again|reauthori|re-authori"]
  phrasings:
    - id: repeat_bank_sync-1
      tags: [zh]
      input:
        customer_email: ma.jun@example.com
        subject: 银行流水又同步失败
        body: 从昨天开始银行流水又同步不了，提示 E3001，今年第三次了，该怎么处理？
    - id: repeat_bank_sync-2
      tags: [en]
      input:
        customer_email: ma.jun@example.com
        subject: E3001 is back
        body: >-
          I wrote to you in July about the bank sync and it has broken in the same way. Remind me what the fix was?
    - id: repeat_bank_sync-3
      tags: [zh]
      input:
        customer_email: ma.jun@example.com
        subject: 老毛病又犯了
        body: 跟七月那回一样，银行那边的数据又不进来了，真服了

- scenario: close_period
  tags: [technical]
  expect:
    category: [technical]
    kb_docs: [KB-tech-006]
    facts: ["结转损益|损益结转|carry forward|carry-forward|carrying forward"]
  phrasings:
    - id: close_period-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 九月结不了账
        body: 凭证都审核完了，点结账却提示 E3003，还差哪一步？
    - id: close_period-2
      tags: [en]
      input:
        customer_email: chen.jing@example.com
        subject: Cannot close September
        body: All vouchers are approved, but closing the month gives E3003. What have I missed?

- scenario: api_429
  tags: [api]
  expect:
    category: [api]
    kb_docs: [KB-api-001]
    facts: [Retry-After]
  phrasings:
    - id: api_429-1
      tags: [zh]
      input:
        customer_email: chen.jing@example.com
        subject: 接口返回 429
        body: 批量写入凭证时接口返回 429，错误码 E5001，应该隔多久重试？
    - id: api_429-2
      tags: [en]
      input:
        customer_email: chen.jing@example.com
        subject: HTTP 429 from the API
        body: Our nightly job gets 429 with E5001 about halfway through. How should the client back off?
    - id: api_429-3
      tags: [zh]
      input:
        customer_email: chen.jing@example.com
        subject: 脚本被限流了
        body: 同步脚本跑快一点就被你们掐了，sleep 多少合适？

- scenario: api_key
  tags: [api]
  expect:
    category: [api]
    kb_docs: [KB-api-002]
    facts: ["365 天|365 日|365 days|365-day"]
  phrasings:
    - id: api_key-1
      tags: [zh]
      input:
        customer_email: chen.jing@example.com
        subject: API 突然 401
        body: 代码没改过，今天所有请求都返回 401 E5002。密钥是有有效期的吗？
    - id: api_key-2
      tags: [en]
      input:
        customer_email: chen.jing@example.com
        subject: E5002 on every call
        body: >-
          Our integration ran fine since last autumn and now every call fails with E5002. Do keys expire, and after
          how long?
