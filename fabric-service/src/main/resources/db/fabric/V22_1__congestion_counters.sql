alter table port_counters
  add port_rcv_fecn bigint not null default 0,
  add port_rcv_becn bigint not null default 0;
