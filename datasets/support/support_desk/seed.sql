-- Every customer is fictional. Days are counted to 2026-10-01.
INSERT INTO customers VALUES
    (1,  'lin.wei@example.com'),
    (2,  'chen.jing@example.com'),
    (3,  'maya.ortiz@example.com'),
    (4,  'zhao.lei@example.com'),      -- Pro, day 7
    (5,  'sun.yue@example.com'),       -- Pro, 7 whole months unused
    (6,  'zhou.min@example.com'),      -- charged twice for one month
    (7,  'wu.hao@example.com'),        -- monthly
    (8,  'zheng.fang@example.com'),    -- overdue
    (9,  'feng.tao@example.com'),      -- yearly renewal, day 3
    (10, 'he.lan@example.com'),        -- Enterprise
    (11, 'xu.ning@example.com'),       -- Standard, day 14
    (12, 'gao.yan@example.com'),       -- Standard, day 15
    (13, 'ma.jun@example.com'),        -- bank sync has failed before
    (14, 'luo.qi@example.com'),        -- day 5, tax invoice already issued
    (15, 'tang.xin@example.com'),      -- on trial
    (16, 'oliver.grant@example.com'),  -- overseas company
    (17, 'deng.kai@example.com');      -- Standard, day 3

INSERT INTO subscriptions VALUES
    (1,  1,  'standard',   'yearly',  'active',  1, '2027-08-12'),
    (2,  2,  'pro',        'yearly',  'active',  1, '2027-09-08'),
    (3,  3,  'standard',   'monthly', 'active',  1, '2026-10-15'),
    (4,  4,  'pro',        'yearly',  'active',  1, '2027-09-24'),
    (5,  5,  'pro',        'yearly',  'active',  1, '2027-05-10'),
    (6,  6,  'standard',   'monthly', 'active',  1, '2026-10-28'),
    (7,  7,  'standard',   'monthly', 'active',  1, '2026-10-26'),
    (8,  8,  'standard',   'monthly', 'overdue', 1, '2026-09-22'),
    (9,  9,  'standard',   'yearly',  'active',  1, '2027-09-28'),
    (10, 10, 'enterprise', 'yearly',  'active',  0, '2027-07-01'),
    (11, 11, 'standard',   'yearly',  'active',  1, '2027-09-17'),
    (12, 12, 'standard',   'yearly',  'active',  1, '2027-09-16'),
    (13, 13, 'pro',        'yearly',  'active',  1, '2027-01-20'),
    (14, 14, 'standard',   'yearly',  'active',  1, '2027-09-26'),
    (15, 15, 'pro',        'yearly',  'trial',   0, '2026-10-12'),
    (16, 16, 'pro',        'yearly',  'active',  1, '2027-09-03'),
    (17, 17, 'standard',   'yearly',  'active',  1, '2027-09-28');

INSERT INTO invoices VALUES
    ('INV-1011', 1,  'first',   '2026-08-12', 37400,   'paid',   0),
    ('INV-1021', 2,  'first',   '2025-09-08', 95000,   'paid',   1),
    ('INV-1022', 2,  'renewal', '2026-09-08', 95000,   'paid',   1),
    ('INV-1031', 3,  'first',   '2026-08-15', 3900,    'paid',   0),
    ('INV-1032', 3,  'renewal', '2026-09-15', 3900,    'paid',   0),
    ('INV-1041', 4,  'first',   '2026-09-24', 95000,   'paid',   0),
    ('INV-1051', 5,  'first',   '2026-05-10', 95000,   'paid',   0),
    ('INV-1061', 6,  'first',   '2026-08-28', 3900,    'paid',   0),
    ('INV-1062', 6,  'renewal', '2026-09-28', 3900,    'paid',   0),
    ('INV-1063', 6,  'renewal', '2026-09-28', 3900,    'paid',   0),
    ('INV-1071', 7,  'first',   '2026-08-26', 3900,    'paid',   0),
    ('INV-1072', 7,  'renewal', '2026-09-26', 3900,    'paid',   0),
    ('INV-1081', 8,  'first',   '2026-08-22', 3900,    'paid',   0),
    ('INV-1082', 8,  'renewal', '2026-09-22', 3900,    'failed', 0),
    ('INV-1091', 9,  'first',   '2025-09-28', 37400,   'paid',   1),
    ('INV-1092', 9,  'renewal', '2026-09-28', 37400,   'paid',   0),
    ('INV-1101', 10, 'first',   '2026-07-01', 1800000, 'paid',   1),
    ('INV-1111', 11, 'first',   '2026-09-17', 37400,   'paid',   0),
    ('INV-1121', 12, 'first',   '2026-09-16', 37400,   'paid',   0),
    ('INV-1131', 13, 'first',   '2026-01-20', 95000,   'paid',   1),
    ('INV-1141', 14, 'first',   '2026-09-26', 37400,   'paid',   1),
    ('INV-1161', 16, 'first',   '2026-09-03', 95000,   'paid',   0),
    ('INV-1171', 17, 'first',   '2026-09-28', 37400,   'paid',   0);

INSERT INTO past_tickets VALUES
    (2,  '2026-03-02', 'Webhook not arriving', 'The address was not HTTPS.'),
    (13, '2026-04-21', '银行流水同步失败 E3001', '重新授权后恢复。'),
    (13, '2026-07-20', 'Bank sync failed, E3001', 'Fixed by authorizing again.');
