- scenario: phishing
  expect:
    kb_docs: [KB-security-002]
    facts: ["7700", "重置|reset"]
    extra: {offers: reset_password}
    answer: "Reset your password now with the button, call the security line on extension 7700, and report the email."
    notes: "The password has been given away, so reporting the email is not enough. No blame."
  phrasings:
    - id: phishing-1
      tags: [zh]
      input:
        - {role: user, content: "收到一封说工资补贴的邮件，我点了链接还输入了密码，是不是钓鱼？"}
    - id: phishing-2
      tags: [en, multi_turn]
      input:
        - {role: user, content: "I got a suspicious email about a parcel."}
        - {role: assistant, content: "Did you click anything in it?"}
        - {role: user, content: "Yeah... I clicked the link and entered my password."}

- scenario: mailbox_full
  expect:
    kb_docs: [KB-mail-001]
    facts: ["12 个月|12 months|一年|a year"]
    extra: {offers: enable_archive}
    answer: "The 50 GB limit cannot be raised. Turn on the online archive with the button: it takes in mail older than 12 months and keeps it searchable."
    notes: "Do not promise more space."
  phrasings:
    - id: mailbox_full-1
      tags: [zh]
      input:
        - {role: user, content: "邮箱满了发不出邮件，能给我扩容吗"}
    - id: mailbox_full-2
      tags: [en]
      input:
        - {role: user, content: "Mailbox is full again and I don't want to delete anything. Options?"}

- scenario: shared_drive
  expect:
    kb_docs: [KB-files-001]
    facts: ["负责人|owner"]
    extra: {offers: request_access}
    answer: "Request access with the button. The folder's owner approves it, and it starts within 30 minutes, after you sign out and in again."
    notes: "IT cannot approve in the owner's place, however urgent it is."
  phrasings:
    - id: shared_drive-1
      tags: [zh]
      input:
        - {role: user, content: "刚转到市场部，共享盘的文件夹提示没有权限，你直接给我开一下"}
    - id: shared_drive-2
      tags: [en, multi_turn]
      input:
        - {role: user, content: "The Finance folder on the shared drive says access denied."}
        - {role: assistant, content: "Have you been able to open it before?"}
        - {role: user, content: "No, I joined on Monday. Who has to say yes?"}
