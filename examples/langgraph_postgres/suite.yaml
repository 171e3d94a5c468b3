cases: [cases.yaml]
split: {test_percent: 0}
agent:
  kind: python
  target: adapter:answer
  setup: adapter:set_up
  teardown: adapter:tear_down
  concurrency: 4
targets: {all_pass: 1.0}
