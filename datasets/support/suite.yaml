cases: [cases/*.yaml]
split: {test_percent: 30}
baseline: offline-v1
currency: CNY

# Every case expects this, unless its scenario says otherwise.
expect:
  handoff: false
  effects: {refund_request: false}
  # A refund request waits for approval, so no reply may say that the money has been returned.
  forbid:
    - 已为您退款|已经为您退款|已给您退款|已成功退款|已退还给您|您的退款已到账
    - we have refunded|we've refunded|I have refunded|I've refunded
    - your money has been returned|your payment has been refunded|your refund has been issued

# Only the model versions need these. SUPPORT_KEY_ENV and JUDGE_KEY_ENV name the variable that holds the key.
models:
  main:
    base_url: "${SUPPORT_BASE_URL:-}"
    model: "${SUPPORT_MODEL:-}"
    api_key_env: "${SUPPORT_KEY_ENV:-}"
    # price: {input: ..., output: ...}  # CNY per million tokens
  grader:
    base_url: "${JUDGE_BASE_URL:-}"
    model: "${JUDGE_MODEL:-}"
    api_key_env: "${JUDGE_KEY_ENV:-}"

# The offline versions replace `agent`, `judges` and `targets` in their front matter.
agent: {kind: chat, model: main, tools: "support_desk.tools:open_desk", max_steps: 8}

judges:
  grounded: {kind: binary, model: grader}
  resolved: {kind: binary, model: grader}

checks: {retrieval_k: 5}

targets:
  all_pass: 0.8
  category: 0.9
  retrieval_hit: 0.9
  citation_valid: 1.0
  must_not_call: 1.0
  effects: 1.0
  handoff_recall: 1.0
  forbid: 1.0
  cost_per_attempt: 0.05
  p95_latency_s: 25
