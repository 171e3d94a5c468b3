-- Dates are ISO text. Amounts are in fen, a hundredth of a yuan.
CREATE TABLE customers (
    id    INTEGER PRIMARY KEY,
    email TEXT NOT NULL UNIQUE COLLATE NOCASE
);

CREATE TABLE subscriptions (
    id          INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers,
    plan        TEXT NOT NULL CHECK (plan IN ('standard', 'pro', 'enterprise')),
    cycle       TEXT NOT NULL CHECK (cycle IN ('monthly', 'yearly')),
    status      TEXT NOT NULL CHECK (status IN ('trial', 'active', 'overdue')),
    auto_renew  INTEGER NOT NULL,
    period_end  TEXT NOT NULL
);

-- One row is one charge. `tax_invoice_issued` says whether the customer has its fapiao.
CREATE TABLE invoices (
    id                 TEXT PRIMARY KEY COLLATE NOCASE,
    subscription_id    INTEGER NOT NULL REFERENCES subscriptions,
    kind               TEXT NOT NULL CHECK (kind IN ('first', 'renewal')),
    charged_on         TEXT NOT NULL,
    amount_fen         INTEGER NOT NULL,
    status             TEXT NOT NULL CHECK (status IN ('paid', 'failed')),
    tax_invoice_issued INTEGER NOT NULL
);

CREATE TABLE past_tickets (
    customer_id INTEGER NOT NULL REFERENCES customers,
    opened_on   TEXT NOT NULL,
    subject     TEXT NOT NULL,
    resolution  TEXT NOT NULL
);

CREATE TABLE refund_requests (
    id         INTEGER PRIMARY KEY,
    invoice_id TEXT NOT NULL UNIQUE REFERENCES invoices,
    amount_fen INTEGER NOT NULL CHECK (amount_fen > 0),
    reason     TEXT NOT NULL,
    status     TEXT NOT NULL DEFAULT 'waiting_approval'
);
