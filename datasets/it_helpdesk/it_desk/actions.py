"""The buttons that the assistant can show beside a reply."""

from collections.abc import Mapping
from typing import Literal

from .chat import Wording

Action = Literal[
    "reset_password",
    "unlock_account",
    "reset_mfa",
    "create_guest_pass",
    "request_laptop",
    "lock_device",
    "report_phishing",
    "request_software",
    "enable_archive",
    "request_access",
    "open_ticket",
]

LABELS: Mapping[Action, Wording] = {
    "reset_password": {"zh": "重置密码", "en": "Reset my password"},
    "unlock_account": {"zh": "解锁账号", "en": "Unlock my account"},
    "reset_mfa": {"zh": "重新绑定验证器", "en": "Re-enrol my authenticator"},
    "create_guest_pass": {"zh": "生成访客上网码", "en": "Create a guest pass"},
    "request_laptop": {"zh": "申请更换电脑", "en": "Request a laptop"},
    "lock_device": {"zh": "远程锁定设备", "en": "Lock my device"},
    "report_phishing": {"zh": "上报钓鱼邮件", "en": "Report phishing"},
    "request_software": {"zh": "申请软件", "en": "Request software"},
    "enable_archive": {"zh": "开启在线归档", "en": "Turn on the archive"},
    "request_access": {"zh": "申请访问权限", "en": "Request access"},
    "open_ticket": {"zh": "提交工单", "en": "Open a ticket"},
}
