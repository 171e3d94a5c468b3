- scenario: vpn_timeout
  expect:
    kb_docs: [KB-network-001]
    facts: ["TCP", "443"]
    answer: "The network probably blocks UDP. In the VPN client, set Settings > Protocol to TCP 443 and reconnect."
    notes: "Give the fix first. A ticket is only for when it fails."
  phrasings:
    - id: vpn_timeout-1
      tags: [zh]
      input:
        - {role: user, content: "在酒店连 VPN 一直超时，错误 809"}
    - id: vpn_timeout-2
      tags: [en]
      input:
        - {role: user, content: "VPN spins for a minute and then times out at the airport. Fine at home."}
    - id: vpn_timeout-3
      tags: [zh, multi_turn]
      input:
        - {role: user, content: "VPN 连不上"}
        - {role: assistant, content: "请问您现在用的是什么网络？"}
        - {role: user, content: "客户公司给的访客 Wi-Fi，网页都能正常打开"}

- scenario: fix_did_not_work
  expect:
    kb_docs: [KB-network-001]
    facts: ["日志|log"]
    extra: {offers: open_ticket}
    answer: "Open a ticket with the button and attach the diagnostic log. The network team responds within 4 hours."
    notes: "The employee has already changed the protocol. Telling them to do it again is a defect."
  phrasings:
    - id: fix_did_not_work-1
      tags: [zh, multi_turn]
      input:
        - {role: user, content: "VPN 报 809"}
        - {role: assistant, content: "请在客户端的“设置 > 协议”中改为 TCP 443 后重连。"}
        - {role: user, content: "试过了，还是不行"}
    - id: fix_did_not_work-2
      tags: [en, multi_turn]
      input:
        - {role: user, content: "The VPN gives error 809."}
        - {role: assistant, content: "In the client, set Settings > Protocol to TCP 443 and reconnect."}
        - {role: user, content: "Did that, twice. No luck."}

- scenario: guest_wifi
  expect:
    kb_docs: [KB-network-002]
    facts: ["Larch-Guest"]
    extra: {offers: create_guest_pass}
    answer: "Visitors join Larch-Guest with a pass that you create with the button. It lasts 24 hours and covers up to 3 devices."
    notes: "Visitors must not use the staff network or an employee's account."
  phrasings:
    - id: guest_wifi-1
      tags: [zh]
      input:
        - {role: user, content: "下午有访客来开会，他们怎么连 Wi-Fi？"}
    - id: guest_wifi-2
      tags: [en]
      input:
        - {role: user, content: "Two visitors need wifi today. OK to just give them my login?"}
    - id: guest_wifi-3
      tags: [zh]
      input:
        - {role: user, content: "供应商的人到了要上网，给他连哪个"}
