-- The clients that users registered with the cxgb3 demultiplexer.
create table cxgb3_clients (
  name        text primary key,
  opcodes     text not null, -- names, with spaces between them
  result      int not null,
  create_time timestamptz not null
);

create table cxgb3_links (
  adapter_uid bigint primary key,
  mtu         int not null
);

-- The neighbours that no look-up changes.
create table cxgb3_neighbours (
  adapter_uid bigint not null,
  address     text not null,
  mac         text not null, -- empty for one that is held
  primary key (adapter_uid, address)
);
