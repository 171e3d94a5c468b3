CREATE TABLE invoices (id text PRIMARY KEY, amount integer NOT NULL);
CREATE TABLE refund_requests (
    invoice text PRIMARY KEY REFERENCES invoices,
    status text NOT NULL DEFAULT 'pending'
);
INSERT INTO invoices VALUES ('INV-1001', 950), ('INV-1002', 120);
