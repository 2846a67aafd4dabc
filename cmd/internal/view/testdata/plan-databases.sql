-- database.dw
DROP TABLE a;

-- database.local
CREATE TABLE b (x);
