-- For wrk: one request in twenty is a checkout.
local count = 0
function request()
  count = count + 1
  return wrk.format(nil, count % 20 == 0 and "/checkout" or "/products")
end
