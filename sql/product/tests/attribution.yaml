name: linear shares add up to the price
model: marts.attribution
given:
  core.touches:
    - { price: 10, campaign: social, touch_no: 1, touches: 3 }
    - { price: 10, campaign: podcast, touch_no: 2, touches: 3 }
    - { price: 10, campaign: newsletter, touch_no: 3, touches: 3 }
expect:
  - { campaign: social, first_touch: 10, last_touch: 0, linear: 3.34 }
  - { campaign: podcast, first_touch: 0, last_touch: 0, linear: 3.33 }
  - { campaign: newsletter, first_touch: 0, last_touch: 10, linear: 3.33 }
