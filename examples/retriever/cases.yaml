# Model-labelled. `kb_docs` lists every article that a full answer needs.
- {id: code_expired, input: My sign-in code has expired, expect: {kb_docs: [KB-account-001]}}
- {id: locked, input: 密码输错几次之后账号被锁了, expect: {kb_docs: [KB-account-002]}}
- {id: stolen, input: Somebody else got into my account, expect: {kb_docs: [KB-account-007]}}
- {id: rate_limit, input: 接口返回 429, expect: {kb_docs: [KB-api-001]}}
- {id: charged_twice, input: You took the money twice, expect: {kb_docs: [KB-billing-003]}}
- {id: stop_renewal, input: 怎么关闭自动续费, expect: {kb_docs: [KB-billing-001]}}
- {id: wrong_invoice, input: 发票抬头开错了怎么办, expect: {kb_docs: [KB-invoice-003]}}
- {id: cheaper_plan, input: I want to move to a cheaper plan, expect: {kb_docs: [KB-plan-003]}}
- id: refund_and_when
  input: I bought a yearly plan last week. Can I get a full refund, and how long does it take?
  expect: {kb_docs: [KB-refund-002, KB-refund-007]}
- id: cancel_and_export
  input: 取消订阅后数据还在吗？怎么导出账簿？
  expect: {kb_docs: [KB-plan-005, KB-tech-008]}
