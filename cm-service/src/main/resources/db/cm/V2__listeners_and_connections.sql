create table listeners (
  name        text primary key,
  adapter_uid bigint not null,
  adapter     text not null,
  port        int not null,
  auto_accept boolean not null,
  stid        int not null,
  backlog     int not null,
  create_time timestamptz not null
);

-- One row for each end of a connection.
create table connections (
  name               text primary key,
  adapter_uid        bigint not null,
  adapter            text not null,
  worker_incarnation bigint not null,  -- the run of the worker on which it was made
  state              text not null,
  side               text not null,
  qp                 text not null,
  owns_qp            boolean not null, -- the QP was made for it, and goes with it
  tid                int,
  atid               int,
  stid               int,
  listener           text not null,
  peer_connection    text not null,
  local_address      text not null,
  local_port         int not null,
  peer_address       text not null,
  peer_port          int not null,
  peer_private_data  bytea not null,
  local_comm_id      bigint,           -- these four are set once an InfiniBand end is established
  remote_comm_id     bigint,
  remote_qpn         int,
  peer_lid           int,
  close_reason       text not null,
  close_message      text not null,
  trace              text not null,    -- a line for each message: time, direction, opcode, detail
  create_time        timestamptz not null,
  close_time         timestamptz
);
