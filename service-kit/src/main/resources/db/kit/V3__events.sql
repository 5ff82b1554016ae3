-- The newest events of each process that uses this schema.
create table events (
  source     text   not null, -- the service, or the worker
  sequence   bigint not null, -- from 1, in commit order
  time       timestamptz not null,
  type       text   not null,
  resource   text   not null,
  message    text   not null,
  attributes jsonb  not null,
  primary key (source, sequence)
);
