require "json"
require_relative "../money"

module Shop
  # Holds items.
  class Cart < Base
    include Comparable
    LIMIT = 10
    attr_reader :items

    def initialize(items, owner: DEFAULT)
      @items = items
      @owner = owner
    end

    def self.load(key)
      row = Store::Row.new(key: key)
      row.size = LIMIT
      @cache.each { |entry| log("#{entry.name}") }
    end
  end
end

it "starts empty" do
  expect(cart).to be_empty
end
