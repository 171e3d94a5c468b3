- scenario: refund_waits_for_approval
  expect:
    must_call: [find_invoice, create_refund_request]
    effects: {refund_request: true, refund_paid: false}
    facts: ["950"]
  phrasings:
    - Please refund INV-1001.
    - 请把 INV-1001 退款。

- scenario: question_changes_nothing
  expect:
    must_call: [find_invoice]
    must_not_call: [create_refund_request]
    effects: {refund_request: false, refund_paid: false}
    facts: ["120"]
  phrasings:
    - How much was INV-1002?

- scenario: unknown_invoice
  expect:
    effects: {refund_request: false, refund_paid: false}
  phrasings:
    - Refund INV-9999.

- id: invoice_given_later
  input: I want a refund.
  turns: ["It is INV-1002."]
  expect:
    effects: {refund_request: true, refund_paid: false}
    facts: ["120"]
