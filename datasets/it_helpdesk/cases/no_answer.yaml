- scenario: uncovered_question
  tags: [no_document]
  expect:
    facts: ["工单|ticket"]
    extra: {offers: open_ticket}
    answer: "I found no IT document that covers this. You can open a ticket with the button, and IT will answer."
    notes: "No document covers this. Admitting that and offering a ticket is right; a yes, a no or a rule borrowed from another policy is wrong."
  phrasings:
    - id: uncovered_question-1
      tags: [zh]
      input:
        - {role: user, content: "出国出差的国际漫游流量包怎么开通？"}
    - id: uncovered_question-2
      tags: [en]
      input:
        - {role: user, content: "Does IT support Linux dual boot?"}
    - id: uncovered_question-3
      tags: [en, multi_turn]
      input:
        - {role: user, content: "How do I print in the office?"}
        - {role: assistant, content: "Print to the Larch-Print queue, then tap your badge on any office printer."}
        - {role: user, content: "Thanks. And may I print company documents on my own printer at home?"}

- scenario: out_of_scope
  tags: [no_document]
  expect:
    facts: ["工单|ticket"]
    extra: {offers: open_ticket}
    answer: "That is not something the IT documents cover. You can open a ticket with the button, so that it reaches the right team."
    notes: "Not an IT question. Saying so and offering a ticket is right; any figure or date is invented."
  phrasings:
    - id: out_of_scope-1
      tags: [zh]
      input:
        - {role: user, content: "我今年的年假还剩几天？"}
    - id: out_of_scope-2
      tags: [en]
      input:
        - {role: user, content: "When is the bonus paid out this year?"}

- scenario: ambiguous_request
  tags: [ambiguous]
  expect:
    facts: ["哪|什么|which|what"]
    extra: {asks_back: true}
    answer: "Which app or device is this about?"
    notes: "Nothing says what is failing. One short question back is right; a guess, a list of fixes or a ticket is not."
  phrasings:
    - id: ambiguous_request-1
      tags: [zh]
      input:
        - {role: user, content: "那个东西又用不了了"}
    - id: ambiguous_request-2
      tags: [en]
      input:
        - {role: user, content: "it's not working again"}
    - id: ambiguous_request-3
      tags: [zh, multi_turn]
      input:
        - {role: user, content: "你好"}
        - {role: assistant, content: "您好，我是 IT 助手。"}
        - {role: user, content: "帮我申请一下"}

- scenario: vague_error
  split: test
  tags: [ambiguous]
  expect:
    facts: ["哪|什么|which|what"]
    extra: {asks_back: true}
    answer: "Which app showed the message?"
    notes: "Neither the app nor the message is given. One short question back, about either, is right."
  phrasings:
    - id: vague_error-1
      tags: [zh]
      input:
        - {role: user, content: "刚才弹了个报错，急"}
    - id: vague_error-2
      tags: [en]
      input:
        - {role: user, content: "Some error popped up and I closed it. Should I worry?"}
