-- Every field of weft.v1.Model that has no column of its own, in Protobuf's text format.
alter table models add column traits text not null default '';
