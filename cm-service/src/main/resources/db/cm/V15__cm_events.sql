-- A line for each RDMA CM event: time, type, status.
alter table connections add column cm_events text not null default '';
