- id: KB-account-001
  zh:
    title: 验证码已过期（E1001）
    text: 错误 E1001 表示验证码已过期。验证码的有效期是 5 分钟，重新获取后旧验证码立即失效。请重新获取一次，并只输入最新收到的那条。
  en:
    title: Verification code expired (E1001)
    text: >-
      Error E1001 means that the verification code has expired. A code lasts 5 minutes, and asking for a new one
      cancels the old one. Ask once more and enter only the newest code.
- id: KB-account-002
  zh:
    title: 账号被锁定（E1002）
    text: 连续 5 次输错密码，账号会被锁定并提示 E1002。锁定在 30 分钟后自动解除。期间请不要继续尝试，否则会重新计时。
  en:
    title: Account locked (E1002)
    text: >-
      After 5 wrong passwords in a row the account is locked and shows E1002. It unlocks by itself after 30 minutes.
      Do not try again before then, or the wait starts over.
- id: KB-account-003
  zh:
    title: 重置密码
    text: 在登录页点击「忘记密码」，我们会发送重置链接，链接 1 小时内有效。新密码至少 10 个字符。重置后所有设备都需要重新登录。
  en:
    title: Resetting your password
    text: >-
      Choose Forgot password on the sign-in page and we send a reset link that lasts 1 hour. A new password needs at
      least 10 characters. A reset signs you out on every device.
- id: KB-account-004
  zh:
    title: 更换登录邮箱或手机号
    text: 在「设置 > 个人资料」更换邮箱或手机号，新旧两边都需要输入验证码。旧邮箱无法使用时，请让账套管理员发起更换。
  en:
    title: Changing your email address or phone number
    text: >-
      Change either under Settings > Profile, and confirm a code on both the old and the new one. If the old address is
      gone, ask the administrator of your books to start the change.
- id: KB-account-005
  zh:
    title: 开启两步验证
    text: 在「设置 > 安全」用身份验证器扫描二维码即可开启两步验证。请保存好 8 个备用码，手机丢失时可以用它们登录。
  en:
    title: Two-step verification
    text: >-
      Scan the QR code under Settings > Security with an authenticator app. Keep the 8 backup codes, which let you
      sign in if you lose your phone.
- id: KB-account-006
  zh:
    title: 成员与权限
    text: 管理员可以在「设置 > 成员」邀请同事，角色分为管理员、会计和查看者。邀请 7 天内有效。移除成员不会删除其录入的凭证。
  en:
    title: Members and roles
    text: >-
      An administrator invites colleagues under Settings > Members as administrator, accountant or viewer. An invitation
      lasts 7 days. Removing a member keeps the vouchers that they entered.
- id: KB-account-007
  zh:
    title: 发现异常登录或账号被盗
    text: 请立即重置密码，并在「设置 > 安全」退出所有设备。账号被盗由人工安全专员处理。我们不会向您索要密码或验证码。
  en:
    title: Suspicious sign-ins and stolen accounts
    text: >-
      Reset your password at once and sign out every device under Settings > Security. A person on our security team
      handles every stolen account. We never ask for your password or a code.
- id: KB-account-008
  zh:
    title: 注销账号
    text: 所有者可以在「设置 > 个人资料」注销账号。注销有 15 天冷静期，之后全部账套永久删除。请先导出需要留存的资料。
  en:
    title: Deleting your account
    text: >-
      The owner can delete the account under Settings > Profile. After a cooling-off period of 15 days all its books
      are erased for good. Export what you need first.
