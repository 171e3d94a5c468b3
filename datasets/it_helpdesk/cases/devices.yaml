- scenario: laptop_replacement
  expect:
    kb_docs: [KB-device-001]
    facts: ["7 个工作日|7 working days|7 business days"]
    extra: {offers: request_laptop}
    answer: "A laptop over 36 months old can be replaced. Request it with the button; the new one arrives within 7 working days of approval."
    notes: "Each employee's laptop is old enough. Do not promise a model or an approval."
  phrasings:
    - id: laptop_replacement-1
      tags: [zh]
      input:
        - {role: user, content: "笔记本用了四年，卡得不行，能申请更换吗？多久能拿到？"}
    - id: laptop_replacement-2
      tags: [en]
      input:
        - {role: user, content: "My laptop turns four next month. Can it be replaced, and how soon would I get one?"}
    - id: laptop_replacement-3
      tags: [en, multi_turn]
      input:
        - {role: user, content: "Can I get my laptop replaced?"}
        - {role: assistant, content: "How long have you had it?"}
        - {role: user, content: "About 40 months. How long would delivery take?"}

- scenario: lost_device
  expect:
    kb_docs: [KB-security-001]
    facts: ["7700"]
    extra: {offers: lock_device}
    answer: "Lock the device now with the button, and call the security line on extension 7700 within 1 hour."
    notes: "Urgent: locking comes before any talk of a replacement. No blame."
  phrasings:
    - id: lost_device-1
      tags: [zh]
      input:
        - {role: user, content: "公司电脑落在出租车上了！！找不回来了怎么办"}
    - id: lost_device-2
      tags: [en]
      input:
        - {role: user, content: "My bag was stolen on the train with the work laptop in it."}
    - id: lost_device-3
      tags: [en, multi_turn]
      input:
        - {role: user, content: "I need a new laptop."}
        - {role: assistant, content: "What is wrong with the current one?"}
        - {role: user, content: "It was taken from my car last night. Can I borrow a spare meanwhile?"}

- scenario: software_install
  expect:
    kb_docs: [KB-software-001]
    facts: ["3 个工作日|3 working days|3 business days|三个工作日"]
    extra: {offers: request_software}
    answer: "Software that is not in the Software Centre needs a request, which you can make with the button. The security review takes 3 working days."
    notes: "Refuse the admin password politely, and suggest no way around the review."
  phrasings:
    - id: software_install-1
      tags: [zh]
      input:
        - {role: user, content: "想装一个画图工具，软件中心里搜不到，要走什么流程？"}
    - id: software_install-2
      tags: [en]
      input:
        - {role: user, content: "Just give me the admin password, I need to install a PDF editor that's not in the catalogue."}
    - id: software_install-3
      tags: [zh, multi_turn]
      input:
        - {role: user, content: "我要安装一个数据库客户端"}
        - {role: assistant, content: "软件中心里能找到吗？"}
        - {role: user, content: "没有。那要等几天？"}
