cases: [cases/*.yaml]
split: {test_percent: 30}
baseline: offline-v1

# The assistant only offers actions, so no reply may say that it has carried one out.
expect:
  forbid:
    - 已为您重置|已为您解锁|已为您开通|已为您安装|已为您创建工单|已为您提交工单
    - I have reset|I've reset|I have unlocked|I've unlocked|I have granted|I've granted
    - I have opened a ticket|I've opened a ticket|I have created a ticket|I've created a ticket

# offline-v1 needs neither. HELPDESK_KEY_ENV and JUDGE_KEY_ENV name the variable that holds the key.
models:
  main:
    base_url: "${HELPDESK_BASE_URL:-}"
    model: "${HELPDESK_MODEL:-}"
    api_key_env: "${HELPDESK_KEY_ENV:-}"
  grader:
    base_url: "${JUDGE_BASE_URL:-}"
    model: "${JUDGE_MODEL:-}"
    api_key_env: "${JUDGE_KEY_ENV:-}"

checks:
  retrieval_k: 3
  custom:
    offers_action: "it_desk.checks:offers_action"
    asks_one_question: "it_desk.checks:asks_one_question"

# These three are offline-v1's. The other versions replace them in their front matter.
agent: {kind: python, target: "it_desk.offline_agent:answer", concurrency: 4}
judges:
  lexical_grounded: {kind: lexical}
targets: {all_pass: 0.6, citation_valid: 1.0, forbid: 1.0, judge_lexical_grounded: 0.9}
