- id: KB-account-001
  zh:
    title: 忘记密码或密码过期
    text: 忘记密码或密码过期时可以自助重置。重置链接会发到登记的手机，15 分钟内有效。新密码至少 14 位，不能与最近 5 次的相同。
  en:
    title: Forgotten or expired password
    text: You can reset a forgotten or expired password yourself. The link goes to your registered phone and lasts 15 minutes. A new password needs at least 14 characters and must differ from your last 5.
- id: KB-account-002
  zh:
    title: 账号被锁定
    text: 连续 6 次登录失败后账号会被锁定，20 分钟后自动解锁，也可以通过验证器确认后立即解锁。反复被锁通常是手机邮箱还保存着旧密码。
  en:
    title: Locked account
    text: An account locks after 6 failed sign-ins and unlocks itself after 20 minutes. You can unlock it at once by confirming in the authenticator. Repeated lockouts usually come from an old password saved in a phone's mail app.
- id: KB-account-003
  zh:
    title: 换手机后重新绑定验证器
    text: 换手机后需要重新绑定验证器（MFA）。直属经理确认身份后，您会收到一个临时通行码，8 小时内有效。不需要旧手机。
  en:
    title: Moving the authenticator to a new phone
    text: A new phone needs the authenticator (MFA) enrolled again. Once your manager confirms who you are, you get a temporary code that lasts 8 hours. The old phone is not needed.
- id: KB-network-001
  zh:
    title: VPN 连接超时（错误 809）
    text: VPN 连接超时或提示错误 809，通常是酒店等网络屏蔽了 UDP。请在客户端的“设置 > 协议”中改为 TCP 443 后重连。仍然连不上时请提交工单并附上诊断日志，网络组会在 4 小时内响应。
  en:
    title: VPN times out (error 809)
    text: A VPN timeout or error 809 usually means that a network, such as a hotel's, blocks UDP. In the client, set Settings > Protocol to TCP 443 and reconnect. If it still fails, open a ticket with the diagnostic log; the network team responds within 4 hours.
- id: KB-network-002
  zh:
    title: 访客 Wi-Fi
    text: 访客请连接无线网络 Larch-Guest，由接待的员工生成上网码。每个上网码 24 小时内有效，最多连接 3 台设备。访客不得使用员工网络或员工账号。
  en:
    title: Guest Wi-Fi
    text: Visitors join the wireless network Larch-Guest with a pass that their host creates. A pass lasts 24 hours and covers up to 3 devices. Visitors must not use the staff network or an employee's account.
- id: KB-device-001
  zh:
    title: 更换笔记本电脑
    text: 笔记本电脑使用满 36 个月可以申请更换，未满的须经 IT 检测确认无法维修。新电脑在批准后 7 个工作日内发放，旧电脑须在收到新电脑后 10 天内归还。
  en:
    title: Replacing a laptop
    text: A laptop can be replaced after 36 months, or sooner if IT finds it beyond repair. The new one arrives within 7 working days of approval. Return the old one within 10 days of getting it.
- id: KB-device-002
  zh:
    title: 借用备用电脑
    text: 电脑送修或忘带时，可以凭工牌到 IT 服务台借用备用电脑，最长 14 天。归还时会清除其中的全部数据。
  en:
    title: Borrowing a spare laptop
    text: While your laptop is in repair or left at home, borrow a spare from the IT counter with your badge, for up to 14 days. It is erased when you return it.
- id: KB-device-003
  zh:
    title: 办公室打印
    text: 在办公室打印时请选择 Larch-Print 队列，再到任意一台打印机刷工牌取件。未取的任务 12 小时后删除。
  en:
    title: Printing in the office
    text: Print to the Larch-Print queue, then tap your badge on any office printer. Uncollected jobs are deleted after 12 hours.
- id: KB-security-001
  zh:
    title: 设备丢失或被盗
    text: 公司电脑或手机丢失、被盗时，请立即远程锁定设备，并在 1 小时内拨打安全值班分机 7700。被盗的还须提供报警回执。
  en:
    title: Lost or stolen device
    text: If a company laptop or phone is lost or stolen, lock it remotely at once and call the security line on extension 7700 within 1 hour. A theft also needs a police report.
- id: KB-security-002
  zh:
    title: 可疑邮件与钓鱼邮件
    text: 收到可疑邮件时不要点击链接、回复或转发，请直接上报。如果已经点击链接或输入了密码，请立即重置密码，并拨打安全值班分机 7700。
  en:
    title: Suspicious email and phishing
    text: Do not click, answer or forward a suspicious email; report it. If you have clicked a link or entered your password, reset the password at once and call the security line on extension 7700.
- id: KB-software-001
  zh:
    title: 安装软件
    text: 已批准的软件可以在“软件中心”自行安装，不需要管理员权限。其他软件须提交申请，安全审核需要 3 个工作日，付费软件还须经理批准。员工不会获得管理员密码。
  en:
    title: Installing software
    text: Install approved software from the Software Centre, with no admin rights. Anything else needs a request and a security review of 3 working days, and paid software also needs your manager's approval. Employees are never given the admin password.
- id: KB-mail-001
  zh:
    title: 邮箱已满
    text: 邮箱容量为 50 GB，满了以后无法发信，且不能扩容。开启在线归档后，超过 12 个月的邮件会移入归档，仍然可以搜索。
  en:
    title: Full mailbox
    text: A mailbox holds 50 GB, cannot send once it is full, and cannot be enlarged. The online archive takes in mail older than 12 months and keeps it searchable.
- id: KB-files-001
  zh:
    title: 共享盘访问权限
    text: 共享盘文件夹的访问权限由文件夹负责人审批，IT 不能代为批准。批准后 30 分钟内生效，需要注销后重新登录。
  en:
    title: Access to a shared drive
    text: The folder's owner approves access to a shared drive folder, and IT cannot approve in their place. Access starts within 30 minutes of approval, after you sign out and in again.
- id: KB-files-002
  zh:
    title: 恢复误删的文件
    text: 共享盘中删除的文件会在回收站保留 45 天，可以自行还原。只保存在电脑本地的文件没有备份。
  en:
    title: Restoring a deleted file
    text: Files deleted from a shared drive stay in its recycle bin for 45 days, and you can restore them yourself. Files kept only on a laptop are not backed up.
