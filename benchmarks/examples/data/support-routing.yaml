name: support-routing
questions:
  team:
    type: choice
    instructions: >-
      Which team of an online shop should answer this customer's message?
      If it raises two topics, pick the one that the customer needs dealt with first.
    criteria:
      delivery: Where an order is, tracking, late or lost parcels, couriers, shipping options and changing the delivery address or date.
      returns: Sending back or exchanging an unwanted, wrong or ill-fitting item, return labels, and the refund for a returned item.
      billing: Card payments, declined payments, double or wrong charges, instalments, invoices, receipts and VAT.
      account: Signing in, password resets, verification codes, a locked or hacked account, profile details, email preferences and personal data.
      products: Questions before buying about a product's size, material, features, compatibility or stock, and recommendations on which to choose.
      repairs: An item that is faulty, broke or stopped working, troubleshooting, warranty claims, repairs and spare parts.
      promotions: Discount codes, vouchers, sales and special offers, price matching, loyalty points and referral rewards.
