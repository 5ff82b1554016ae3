-- Runs in each service's schema. The kit and the services number their migrations in one sequence.
create table idempotency_keys (
  key         text primary key,
  fingerprint bytea not null, -- SHA-256 of the method and the request
  answer      bytea not null, -- the response message
  create_time timestamptz not null
);

create table schema_identity as select gen_random_uuid() as id;
