- id: KB-plan-001
  zh:
    title: 套餐与价格
    text: 标准版每月 39 元，或每年 374 元。专业版每年 950 元，增加多账套和 API。企业版按合同报价。以上价格均含税。
  en:
    title: Plans and prices
    text: >-
      Standard costs ¥39 a month or ¥374 a year. Pro costs ¥950 a year and adds several sets of books and the API.
      Enterprise is priced by contract. All prices include tax.
- id: KB-plan-002
  zh:
    title: 升级套餐
    text: 升级立即生效，只需按当前周期的剩余天数补差价。在「设置 > 订阅管理」选择「升级」，付款前会显示金额。原有数据不受影响。
  en:
    title: Upgrading your plan
    text: >-
      An upgrade starts at once, and you pay only the difference for the days left in your period. Choose Upgrade under
      Settings > Manage subscription to see the amount before you pay. Your data stays as it is.
- id: KB-plan-003
  zh:
    title: 降级套餐
    text: 降级在当前周期结束时生效，在此之前可以继续使用原套餐。在「设置 > 订阅管理」选择「降级」。超出新套餐数量的账套届时只能查看。
  en:
    title: Downgrading your plan
    text: >-
      A downgrade takes effect when the current period ends, and you keep your plan until then. Choose Downgrade under
      Settings > Manage subscription. Books beyond the new plan's limit can then only be viewed.
- id: KB-plan-004
  zh:
    title: 免费试用
    text: 新账号可以免费试用专业版 14 天，无需绑定付款方式。试用结束不会自动扣费。购买任一套餐后，试用期间录入的数据都会保留。
  en:
    title: The free trial
    text: >-
      A new account can try Pro free for 14 days, with no payment method. Nothing is charged when the trial ends.
      Buy any plan to keep working with what you entered.
- id: KB-plan-005
  zh:
    title: 取消订阅后的数据保留
    text: 订阅结束后，数据会保留 90 天，期间可以登录查看和导出。在此期间重新订阅即可全部恢复。超过期限后数据永久删除。
  en:
    title: Your data after you cancel
    text: >-
      Your data is kept for 90 days after the subscription ends, and you can sign in to view and export it. Subscribe
      again in that time and everything is restored. After that it is deleted for good.
- id: KB-plan-006
  zh:
    title: 月付改为年付
    text: 在「设置 > 订阅管理」选择「改为年付」，下一个扣款日起按年计费。专业版只提供年付。
  en:
    title: Switching from monthly to yearly billing
    text: >-
      Choose Pay yearly under Settings > Manage subscription, and yearly billing starts on your next billing date.
      Pro is sold only by the year.
- id: KB-plan-007
  zh:
    title: 各套餐的成员和账套数量
    text: 标准版包含 1 个账套和 3 名成员。专业版包含 5 个账套和 10 名成员。需要更多时请咨询企业版。
  en:
    title: Limits on members and books
    text: >-
      Standard includes 1 set of books and 3 members. Pro includes 5 sets of books and 10 members. Ask about Enterprise
      if you need more.
