-- What is added to a LID of port_addresses and of the forwarding tables to give the one on the wire.
alter table fabrics add column lid_offset integer not null default 0;
