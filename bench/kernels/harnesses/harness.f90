! What the Fortran kernels share. Each prints a hash of its result, and its seconds.
module harness
  implicit none
  integer(8), private :: start, rate
contains
  subroutine fill(x, seed)
    real(8), intent(out) :: x(:, :)
    integer, intent(in) :: seed
    integer(8) :: s
    integer :: i, j
    s = seed
    do j = 1, size(x, 2)
      do i = 1, size(x, 1)
        s = mod(s * 48271_8, 2147483647_8)
        x(i, j) = real(s, 8) / 2147483647d0
      end do
    end do
  end subroutine
  integer(8) function hash(x)
    real(8), intent(in) :: x(:, :)
    integer :: i, j
    hash = 0
    do j = 1, size(x, 2)
      do i = 1, size(x, 1)
        hash = ieor(ishftc(hash, 7), transfer(x(i, j), 0_8))
      end do
    end do
  end function
  subroutine start_clock()
    call system_clock(start, rate)
  end subroutine
  subroutine report(x)
    real(8), intent(in) :: x(:, :)
    integer(8) :: finish
    call system_clock(finish)
    print '(z16.16)', hash(x)
    print '(f6.4)', real(finish - start, 8) / rate
  end subroutine
end module
