- scenario: otp_expired
  tags: [account]
  expect:
    category: [account]
    kb_docs: [KB-account-001]
    facts: ["5 分钟|5 min|5-minute|五分钟|five minutes"]
  phrasings:
    - id: otp_expired-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 验证码过期 E1001
        body: 登录时输入短信验证码，提示 E1001，试了两次都这样。
    - id: otp_expired-2
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: E1001 when signing in
        body: I typed the verification code from the email and got E1001. How long is a code good for?
    - id: otp_expired-3
      tags: [zh]
      input:
        customer_email: chen.jing@example.com
        subject: 登不上
        body: 验正码收到了，接了个电话回来再输就说失效了，这玩意儿能管多久啊
    - id: otp_expired-4
      tags: [en]
      input:
        customer_email: chen.jing@example.com
        subject: otp never works
        body: got three texts from u at once, picked one and it says expired?? which one am i meant to use

- scenario: locked
  tags: [account]
  expect:
    category: [account]
    kb_docs: [KB-account-002]
    facts: ["30 分钟|30 min|30-minute|半小时|half an hour"]
  phrasings:
    - id: locked-1
      tags: [zh]
      input:
        customer_email: lin.wei@example.com
        subject: 账号被锁 E1002
        body: 密码输错了几次，现在显示 E1002，要等多久才能再登录？
    - id: locked-2
      tags: [en]
      input:
        customer_email: maya.ortiz@example.com
        subject: Locked out
        body: >-
          Caps lock was on and I got my password wrong a bunch of times. Now it says E1002. When can I get back in?
    - id: locked-3
      tags: [zh]
      input:
        customer_email: chen.jing@example.com
        subject: 急，进不去了
        body: 同事拿我的号瞎试密码，给试锁了，下午还要报税，啥时候能解开
