create table things (
  shelf bigint,
  name  text,
  count int,
  flag  boolean,
  bytes bytea,
  time  timestamptz,
  primary key (shelf, name)
);
