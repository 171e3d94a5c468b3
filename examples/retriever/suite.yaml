cases: [cases.yaml]
split: {test_percent: 0}
agent: {kind: python, target: "retriever:search"}
expect: {cited: false} # there is no reply to cite anything
checks: {retrieval_k: 3}
