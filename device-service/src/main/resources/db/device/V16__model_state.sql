-- What an adapter's model keeps besides its verbs objects, such as a CQ's queue index or an MTU.
create table model_state (
  adapter_uid bigint,
  kind text,
  id text,
  value text not null,
  primary key (adapter_uid, kind, id)
);
