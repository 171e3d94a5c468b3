- id: KB-tech-001
  zh:
    title: 导入文件格式不支持（E2001）
    text: 错误 E2001 表示文件格式不支持。导入只接受 .xlsx 和 UTF-8 编码的 .csv 文件。请用 Excel 或 WPS 将文件另存为 .xlsx 后再导入，只改扩展名无效。
  en:
    title: Import file format not supported (E2001)
    text: >-
      Error E2001 means that the file format is not supported. The import accepts only .xlsx files and .csv files in
      UTF-8. Save the file as .xlsx in Excel or WPS and import it again, since renaming it is not enough.
- id: KB-tech-002
  zh:
    title: 导入行数超过上限（E2002）
    text: 错误 E2002 表示行数超过上限，单次最多导入 5000 行。请拆分文件后分批导入，每个文件都保留表头。同一张凭证的分录要放在同一个文件里。
  en:
    title: Too many rows to import (E2002)
    text: >-
      Error E2002 means that the file has more than the limit of 5000 rows. Split the file and import the parts one by
      one, each with the header row. Keep the lines of one voucher in the same part.
- id: KB-tech-003
  zh:
    title: 导入时日期或科目无法识别（E2003）
    text: 错误 E2003 表示某一行的日期或科目无法识别。日期请写成 YYYY-MM-DD，科目编码必须已在账套中存在。下载错误报告可以看到出错的行。
  en:
    title: Unreadable date or account code in an import (E2003)
    text: >-
      Error E2003 means that a row has a date or account code that we cannot read. Write dates as YYYY-MM-DD and use
      codes that exist in your books. The error report names each bad row.
- id: KB-tech-004
  zh:
    title: 银行流水同步失败（E3001）
    text: 错误 E3001 表示银行授权已失效，修改网银密码或授权到期都会导致同步中断。请在「资金 > 银行账户」点击「重新授权」。完成后缺失的流水会自动补齐。
  en:
    title: Bank sync failed (E3001)
    text: >-
      Error E3001 means that the bank's authorization has lapsed, which happens when it expires or your online banking
      password changes. Open Cash > Bank accounts and choose Authorize again. Missing transactions are then filled in.
- id: KB-tech-005
  zh:
    title: 银行流水重复（E3002）
    text: 同一期间既手工导入又自动同步，会产生重复流水并提示 E3002。在「资金 > 对账」选择「合并重复项」即可，已匹配的凭证不受影响。
  en:
    title: Repeated bank transactions (E3002)
    text: >-
      Importing a statement by hand for dates that also sync gives repeated transactions and E3002. Choose Merge
      repeats under Cash > Reconcile. Matched vouchers are not affected.
- id: KB-tech-006
  zh:
    title: 期末无法结账（E3003）
    text: 错误 E3003 表示本期损益类科目还有余额。请先在「期末 > 结转损益」生成并审核凭证，然后再结账。之后如果新增了凭证，需要再结转一次。
  en:
    title: The period will not close (E3003)
    text: >-
      Error E3003 means that income and expense accounts still have balances. Carry forward profit and loss first under
      Period end, approve that voucher, and then close the period. Repeat this if you add vouchers afterwards.
- id: KB-tech-007
  zh:
    title: 反结账
    text: 管理员可以在「期末」对最近一个已结期间执行反结账。更早的期间需要逐月操作。每次反结账都会记入操作日志。
  en:
    title: Reopening a closed period
    text: >-
      An administrator can reopen the latest closed period under Period end. Earlier periods are reopened one month at
      a time. Each reopening is written to the activity log.
- id: KB-tech-008
  zh:
    title: 导出报表和账簿
    text: 在任意报表右上角点击「导出」，可以得到 Excel 或 PDF 文件。整个账套的备份在「设置 > 备份」生成，下载链接 24 小时内有效。
  en:
    title: Exporting reports and ledgers
    text: >-
      Choose Export at the top of any report for an Excel or PDF file. A backup of all your books is made under
      Settings > Backup, and its link lasts 24 hours.
- id: KB-tech-009
  zh:
    title: 页面空白或加载缓慢
    text: 我们支持最新两个版本的 Chrome、Edge、Firefox 和 Safari。页面空白时请清除缓存，并停用广告拦截插件后刷新。
  en:
    title: Blank or slow pages
    text: >-
      We support the last two versions of Chrome, Edge, Firefox and Safari. If a page is blank, clear the cache, switch
      off ad blockers and reload.
- id: KB-tech-010
  zh:
    title: 票据拍照识别
    text: 票据识别支持 10 MB 以内的 JPG、PNG 和 PDF。请把票据放平，拍全四个角。识别结果保存为草稿，确认后才会入账。
  en:
    title: Scanning receipts
    text: >-
      Receipt scanning takes JPG, PNG and PDF files of up to 10 MB. Lay the receipt flat and show all four corners.
      The result is a draft until you confirm it.
