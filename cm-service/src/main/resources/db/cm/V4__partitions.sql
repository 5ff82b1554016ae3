-- The partition of an InfiniBand connection, such as 0x12. Empty on iWARP.
alter table connections add column pkey text not null default '';
update connections set pkey = '0x7fff' where local_comm_id is not null;
