- id: KB-api-001
  zh:
    title: 接口限流（HTTP 429，E5001）
    text: 每个密钥每分钟最多 120 次请求，超出后接口返回 429 和 E5001。请按响应头 Retry-After 给出的秒数等待后重试。大量写入请改用批量接口。
  en:
    title: API rate limit (HTTP 429, E5001)
    text: >-
      Each key may make 120 requests a minute, after which the API returns 429 with E5001. Wait for the number of
      seconds in the Retry-After header before you retry. Use the batch endpoints for large writes.
- id: KB-api-002
  zh:
    title: API 密钥过期（HTTP 401，E5002）
    text: API 密钥自创建起 365 天有效，过期后接口返回 401 和 E5002。请在「设置 > 开发者」创建新密钥并替换。过期的密钥不能延期。
  en:
    title: API key expired (HTTP 401, E5002)
    text: >-
      An API key lasts 365 days from its creation, after which calls return 401 with E5002. Create a new key under
      Settings > Developers and swap it in. An expired key cannot be extended.
- id: KB-api-003
  zh:
    title: 接口权限不足（HTTP 403，E5003）
    text: 错误 E5003 表示密钥缺少所需的权限范围。权限范围在创建时选定，之后不能修改。写入凭证需要 vouchers:write。
  en:
    title: Missing API scope (HTTP 403, E5003)
    text: >-
      Error E5003 means that the key lacks a scope that the call needs. Scopes are chosen when a key is created and
      cannot be changed. Writing vouchers needs vouchers:write.
- id: KB-api-004
  zh:
    title: Webhook 回调
    text: 在「设置 > 开发者」登记 HTTPS 回调地址。您的服务需要在 10 秒内返回 2xx，否则最多重发 6 次。请用 X-Signature 请求头校验来源。
  en:
    title: Webhooks
    text: >-
      Register an HTTPS address under Settings > Developers. It must answer with 2xx within 10 seconds, or the event is
      sent up to 6 more times. Check the sender with the X-Signature header.
- id: KB-api-005
  zh:
    title: 列表接口分页
    text: 列表接口每页最多返回 200 条。把响应中的 next_cursor 作为 cursor 参数传入即可取下一页，为空时表示已经取完。
  en:
    title: Paging through API lists
    text: >-
      A list endpoint returns at most 200 items a page. Pass next_cursor from the response as the cursor parameter for
      the next page, until it is empty.
- id: KB-api-006
  zh:
    title: 沙箱环境
    text: 专业版和企业版可以在「设置 > 开发者」开通沙箱。沙箱使用单独的密钥，不影响正式账套，每周日清空。
  en:
    title: The API sandbox
    text: >-
      Pro and Enterprise customers can open a sandbox under Settings > Developers. It has its own keys, never touches
      your real books and is emptied every Sunday.
