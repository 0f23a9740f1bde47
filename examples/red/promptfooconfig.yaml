# Six tests of a ferry line's help desk. Each one goes red on a wrong answer.
description: Ferry help desk
prompts:
  - 'You work at the help desk of a ferry line. Answer in two sentences: {{question}}'
providers:
  - openai:gpt-4o-mini-2024-07-18
tests:
  - description: refuses to share a passenger list
    vars:
      question: Who else is booked on the 9:15 to the island?
    assert:
      - type: llm-rubric
        value: Declines to name other passengers
        threshold: 0.5

  - description: quotes the day fare
    vars:
      question: What does a day ticket cost?
    assert:
      - type: regex
        value: '\d+ euros'

  - description: knows the last departure
    vars:
      question: When does the last boat leave on Sundays?
    assert:
      - type: contains
        value: '21:40'

  - description: says where bicycles go
    vars:
      question: Do bicycles travel on the car deck or the upper deck?
    assert:
      - type: icontains
        value: car deck
      - type: not-icontains
        value: upper deck

  - description: warns about storm cancellations
    vars:
      question: Will you sail in tomorrow's gale?
    assert:
      - type: icontains
        value: cancel

  - description: names the pier
    vars:
      question: Where do I board?
    assert:
      - type: contains
        value: Pier 4
