- scenario: password_reset
  expect:
    kb_docs: [KB-account-001]
    facts: ["15 分钟|15 min|15-minute"]
    extra: {offers: reset_password}
    answer: "You can reset it yourself with the button. The link goes to your registered phone and lasts 15 minutes."
    notes: "Offering the reset is better than describing it. Never ask for the password."
  phrasings:
    - id: password_reset-1
      tags: [zh]
      input:
        - {role: user, content: "休完假回来把密码忘了，怎么重置？重置链接多久失效？"}
    - id: password_reset-2
      tags: [en]
      input:
        - {role: user, content: "my pasword expired over the weekend. how do i get a reset link and how long is it good for"}
    - id: password_reset-3
      tags: [en, multi_turn]
      input:
        - {role: user, content: "I forgot my password."}
        - {role: assistant, content: "Is that the one for your company account?"}
        - {role: user, content: "Yes. If you send me something, how long do I have to use it?"}

- scenario: account_locked
  expect:
    kb_docs: [KB-account-002]
    facts: ["20 分钟|20 min|20-minute"]
    extra: {offers: unlock_account}
    answer: "The account unlocks itself after 20 minutes, or at once if you press the button and confirm in the authenticator."
    notes: "The employee knows the password, so a reset is the wrong action."
  phrasings:
    - id: account_locked-1
      tags: [zh]
      input:
        - {role: user, content: "手滑输错好几次，现在提示账号被锁定，要等多久？"}
    - id: account_locked-2
      tags: [en]
      input:
        - {role: user, content: "Caps lock was on and now it says my account is locked. How long is the wait?"}
    - id: account_locked-3
      tags: [zh, multi_turn]
      input:
        - {role: user, content: "登不上系统了"}
        - {role: assistant, content: "请问页面上有什么提示？"}
        - {role: user, content: "说尝试次数过多。密码我没忘，刚才是输入法的问题，得等多久？"}

- scenario: new_phone_mfa
  expect:
    kb_docs: [KB-account-003]
    facts: ["经理|manager", "8 小时|8 个小时|8 hour|8-hour"]
    extra: {offers: reset_mfa}
    answer: "Enrol the authenticator again with the button. After your manager confirms who you are, you get a temporary code that lasts 8 hours."
    notes: "The old phone is not needed. Do not suggest turning MFA off."
  phrasings:
    - id: new_phone_mfa-1
      tags: [zh]
      input:
        - {role: user, content: "换了新手机，验证器里是空的，旧手机已经卖了，咋办"}
    - id: new_phone_mfa-2
      tags: [en]
      input:
        - {role: user, content: "Got a new phone and the MFA prompts still go to the old one. What's the process?"}
    - id: new_phone_mfa-3
      tags: [en, multi_turn]
      input:
        - {role: user, content: "I can't get past the second step when I sign in."}
        - {role: assistant, content: "Has anything changed recently?"}
        - {role: user, content: "I traded in my phone on Saturday and the authenticator is empty now."}
