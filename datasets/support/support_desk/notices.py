"""What the tools say, worded so that an agent can pass it on to the customer."""

from .refund_policy import Rule
from .ticket import Language

Notice = dict[Language, str]

NO_ACCOUNT: Notice = {
    "zh": "没有找到这个邮箱对应的账号。请提供您的注册邮箱，以便我们查询。",
    "en": "We found no account for this address. Please tell us your registered email so that we can look it up.",
}
OVERDUE: Notice = {
    "zh": "您的账户因扣款失败已逾期。",
    "en": "Your account is overdue because a payment failed.",
}
REQUEST_FILED: Notice = {
    "zh": "退款申请已提交，正在等待审批。",
    "en": "The refund request has been filed and is waiting for approval.",
}
HANDED_OFF: Notice = {
    "zh": "您的工单已转交人工专员，专员会通过邮件联系您。",
    "en": "Your ticket has been passed to a person on our team, who will contact you by email.",
}
DECISIONS: dict[Rule, Notice] = {
    "first_purchase": {
        "zh": "这是首次购买年付套餐且在 14 天内，可以全额退款 {amount} 元。",
        "en": "This first yearly purchase is within 14 days and qualifies for a full refund of ¥{amount}.",
    },
    "unused_months": {
        "zh": "这笔订单已超过 14 天，按未使用整月费用的 90% 可退 {amount} 元。",
        "en": "This order is past day 14 and qualifies for 90% of its unused whole months, which is ¥{amount}.",
    },
    "renewal": {
        "zh": "这笔年付续费在扣款后 7 天内，可以全额退款 {amount} 元。",
        "en": "This yearly renewal is within 7 days of the charge and qualifies for a full refund of ¥{amount}.",
    },
    "duplicate": {
        "zh": "这是一笔重复扣款，多扣的 {amount} 元可以退款。",
        "en": "This is a duplicate charge and qualifies for a refund of ¥{amount}.",
    },
    "monthly": {
        "zh": "这笔订单属于月付套餐，不支持退款。",
        "en": "This charge is for a monthly plan, so it is not refundable.",
    },
    "enterprise": {
        "zh": "这笔订单属于企业版合同，退款由客户成功经理办理。",
        "en": "This order is under an Enterprise contract, so your customer success manager handles any refund.",
    },
    "renewal_too_late": {
        "zh": "这笔年付续费已超过 7 天，不予退款。",
        "en": "This yearly renewal is more than 7 days old, so it is not refundable.",
    },
    "used_up": {
        "zh": "这笔订单没有未使用的整月，没有可退金额。",
        "en": "This order has no unused whole months, so there is nothing to refund.",
    },
    "not_paid": {
        "zh": "这笔账单扣款失败，没有可退金额。",
        "en": "This payment failed, so there is nothing to refund.",
    },
    "already_requested": {
        "zh": "这笔订单已有退款申请，正在等待审批。",
        "en": "This order already has a refund request that is waiting for approval.",
    },
}
