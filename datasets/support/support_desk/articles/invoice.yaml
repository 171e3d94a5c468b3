- id: KB-invoice-001
  zh:
    title: 如何申请发票
    text: 付款后 90 天内可以申请发票。进入「设置 > 账单 > 申请发票」，选择订单并填写抬头。电子普通发票会在 2 个工作日内发到您的邮箱。
  en:
    title: How to request an invoice
    text: >-
      You can request a tax invoice (fapiao) within 90 days of paying. Open Settings > Billing > Request invoice,
      choose the order and enter the invoice title. The electronic invoice is emailed within 2 working days.
- id: KB-invoice-002
  zh:
    title: 开具增值税专用发票
    text: 开具增值税专用发票需要先完成企业认证。在「设置 > 企业信息」上传营业执照，并填写开户行和账号。审核通过后即可选择专用发票，用于进项抵扣。
  en:
    title: Special VAT invoices
    text: >-
      A special VAT invoice needs company verification first. Upload your business licence and bank details under
      Settings > Company. Once that is approved you can choose the special VAT invoice and deduct the input tax.
- id: KB-invoice-003
  zh:
    title: 发票信息有误时重开
    text: 抬头或金额有误的发票，可以在开票后 30 天内申请重开。在「设置 > 账单 > 发票记录」点击「重开」并填写正确信息。每张发票只能重开一次。
  en:
    title: Reissuing an invoice with wrong details
    text: >-
      An invoice with the wrong title or amount can be reissued within 30 days of its issue date. Choose Reissue under
      Settings > Billing > Invoice history and enter the correct details. Each invoice can be reissued once.
- id: KB-invoice-004
  zh:
    title: 税号校验失败（E4002）
    text: 错误 E4002 表示税号格式不对。税号即统一社会信用代码，共 18 位，由数字和大写字母组成。请去掉空格，并对照营业执照重新输入。
  en:
    title: Tax id rejected (E4002)
    text: >-
      Error E4002 means that the tax id is malformed. A tax id has 18 characters, all digits or capital letters.
      Remove any spaces and type it again from your business licence.
- id: KB-invoice-005
  zh:
    title: 境外公司的付款凭证
    text: 境外公司没有中国税号，可以申请英文的 Commercial Invoice。在「设置 > 账单 > 申请发票」选择「境外主体」，填写公司名称和地址即可下载 PDF。
  en:
    title: Invoices for overseas companies
    text: >-
      A company outside mainland China can get a Commercial Invoice in English, with no Chinese tax id. Choose Overseas
      entity under Settings > Billing > Request invoice, enter the company name and address, and download the PDF.
- id: KB-invoice-006
  zh:
    title: 退款后已开发票如何处理
    text: 退款获批后，该订单已开的发票会由我们红冲，无需寄回。已经抵扣的专用发票，需要您先在税务平台确认红字信息。
  en:
    title: What happens to an issued invoice after a refund
    text: >-
      When a refund is approved, the invoice already issued for that order is reversed with a credit note. You do not
      need to send it back. If you have deducted the tax, confirm the credit note on the tax platform first.
- id: KB-invoice-007
  zh:
    title: 没有收到发票邮件
    text: 请先查看垃圾邮件。已开出的发票都可以在「设置 > 账单 > 发票记录」下载，也可以重新发送到其他邮箱。我们不邮寄纸质发票。
  en:
    title: The invoice email did not arrive
    text: >-
      Look in your spam folder first. Every issued invoice can be downloaded or sent to another address from
      Settings > Billing > Invoice history. We do not post paper copies.
- id: KB-invoice-008
  zh:
    title: 多笔订单合并开票
    text: 同一抬头下最多 12 笔未开票订单可以合并成一张发票。申请时勾选多笔订单即可。一笔订单不能拆成多张发票。
  en:
    title: Combining orders on one invoice
    text: >-
      Up to 12 orders with the same title can be combined on one invoice. Tick them all when you make the request.
      One order cannot be divided between invoices.
