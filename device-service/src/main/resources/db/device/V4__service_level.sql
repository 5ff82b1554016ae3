alter table qp_attributes add column sl int;
