-- A counter is its base in port_counters, plus its ramps, plus what the background odometer has
-- gained since the counter's mark. Values are unsigned: those from 2^63 up read as negative here.
alter table port_counters rename port_xmit_octets to port_xmit_data;
alter table port_counters rename port_rcv_octets to port_rcv_data;
alter table port_counters
  add xmit_spare_octets           bigint not null default 0, -- short of a 4-octet word
  add rcv_spare_octets            bigint not null default 0,
  add port_xmit_data_mark         bigint not null default 0, -- the odometer at the last clear or preset
  add port_rcv_data_mark          bigint not null default 0,
  add port_xmit_pkts_mark         bigint not null default 0,
  add port_rcv_pkts_mark          bigint not null default 0,
  add port_unicast_xmit_pkts_mark bigint not null default 0,
  add port_unicast_rcv_pkts_mark  bigint not null default 0,
  add port_xmit_wait_mark         bigint not null default 0;
update port_counters set
  port_xmit_data = port_xmit_data / 4, xmit_spare_octets = port_xmit_data % 4,
  port_rcv_data = port_rcv_data / 4, rcv_spare_octets = port_rcv_data % 4;

-- The times in the tables below are those of the fabric's counter clock: the system's, plus a lead
-- that makes up for its steps back.
create table counter_clocks (
  fabric_uid          bigint primary key,
  change_time         timestamptz not null,
  lead_micros         bigint not null,
  background_end_time timestamptz -- of the rates in background_odometers
);

-- An error counter that rises at a steady rate.
create table counter_ramps (
  fabric_uid            bigint,
  port_id               int,
  counter               text,
  source                text,
  millionths_per_second bigint not null,
  start_time            timestamptz not null,
  end_time              timestamptz,
  primary key (fabric_uid, port_id, counter, source)
);

-- A reroute can change the rate of every port, so each array is one value: eight bytes for each
-- port id, big-endian. The view background_ports has them as numbers.
create table background_odometers (
  fabric_uid bigint primary key,
  start_time timestamptz not null,
  xmit_bases bytea not null,
  xmit_rates bytea not null,
  rcv_bases  bytea not null,
  rcv_rates  bytea not null,
  wait_bases bytea not null,
  wait_rates bytea not null
);
alter table background_odometers
  alter xmit_bases set storage external, alter xmit_rates set storage external,
  alter rcv_bases set storage external, alter rcv_rates set storage external,
  alter wait_bases set storage external, alter wait_rates set storage external;

create function bigint_at(packed bytea, i int) returns bigint immutable
  return ('x' || encode(substring(packed from 8 * i + 1 for 8), 'hex'))::bit(64)::bigint;

create view background_ports as
select fabric_uid, port_id, start_time,
       bigint_at(xmit_bases, port_id) as xmit_words,
       bigint_at(xmit_rates, port_id) as xmit_words_per_second,
       bigint_at(rcv_bases, port_id)  as rcv_words,
       bigint_at(rcv_rates, port_id)  as rcv_words_per_second,
       bigint_at(wait_bases, port_id) as wait_ticks,
       bigint_at(wait_rates, port_id) as wait_ticks_per_second
from background_odometers, generate_series(0, length(xmit_rates) / 8 - 1) as port_id;

-- Rates are in 4-octet words a second.
create table background_traffic (
  fabric_uid    bigint,
  id            text,
  pattern       text not null,
  hosts         text not null, -- node indexes with spaces between; empty for all hosts
  target        int not null,  -- a node index, or -1
  demand        bigint not null,
  seed          bigint not null,
  create_time   timestamptz not null, -- by the system's clock
  start_time    timestamptz not null,
  end_time      timestamptz,
  flows         bigint not null,
  stalled_flows bigint not null,
  least_rate    bigint not null,
  greatest_rate bigint not null,
  total_rate    bigint not null,
  primary key (fabric_uid, id)
);
