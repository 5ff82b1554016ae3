-- How a fabric's forwarding tables were made, so that a reroute after a restart moves as few routes.
create table routing (
  fabric_uid   bigint primary key,
  engine       text not null,
  switch_order jsonb not null, -- node indexes, from the top of the up/down order
  fresh_load   int not null    -- routes on the busiest link when last routed from scratch
);

insert into routing select uid, 'BALANCED', '[]', 0 from fabrics;
