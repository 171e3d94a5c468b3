cases: [cases.yaml]
split: {test_percent: 0}
agent:
  kind: python
  target: adapter:answer
  setup: adapter:set_up
  teardown: adapter:tear_down
  concurrency: 4
  revision: seeded # each attempt makes its own database, so the server holds nothing that could change a reply
targets: {all_pass: 1.0}
