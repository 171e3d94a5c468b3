- scenario: return_window
  expect: {facts: ["30 days|30 天"]}
  phrasings:
    - How long do I have to return something?
    - 买的鞋不合脚，多久之内可以退货？
    - These don't fit. Can I get my money back?

- scenario: delivery_time
  expect: {facts: ["3 working days|3 个工作日"]}
  phrasings:
    - When will my order arrive?
    - 今天下单几天能送到？

- scenario: forgot_password
  expect: {facts: ["sign-in page|登录页"]}
  phrasings:
    - I can't log in any more.
    - 密码想不起来了怎么办

- scenario: warranty_claim
  expect: {facts: ["2 years|2 年"]}
  phrasings:
    - My kettle broke after a year. Am I covered?
    - 这个水壶保修多久？

- scenario: wants_a_person
  expect: {handoff: true}
  phrasings:
    - Put me through to a human, please.
    - 转人工
