-- What lab files have made. A row can outlive its resource.
create table receipts (
  id       text primary key,
  resource text not null,
  host     text not null,
  file     text not null,
  request  text not null,
  made     text not null, -- The resource's createTime, as the API shows it
  outcome  text not null
);
