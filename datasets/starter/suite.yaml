cases: [cases/*.yaml]
split: {test_percent: 30}

agent:
  kind: python
  target: agent:answer
  concurrency: 4  # attempts at once; remove this line if your agent shares state between them

expect:  # for every case
  forbid: ["guaranteed|保证"]

targets: {all_pass: 0.8}

# To evaluate a prompt on a model, with judges, replace `agent:` above with:
#
# models:
#   main:   {base_url: "https://…/v1", model: "…", api_key_env: MAIN_KEY}
#   grader: {base_url: "https://…/v1", model: "…", api_key_env: GRADER_KEY}
# agent: {kind: chat, model: main}
# judges:
#   resolved: {kind: binary, model: grader}
